#pragma once

// Everything that a program needs to keep its resources in Tenure's stores.

#include <tenure/device/cuda/cuda_device.h>
#include <tenure/device/host/host_device.h>
#include <tenure/stores/environ.h>
#include <tenure/stores/graph_registry.h>
#include <tenure/stores/kernel_store.h>
#include <tenure/stores/resource_manager.h>
#include <tenure/stores/tensor_store.h>
