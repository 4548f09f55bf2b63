"""For torchrun: rank 1 holds more."""

import torch

torch.distributed.init_process_group("gloo")
held = torch.zeros(1_000_000 * (1 + torch.distributed.get_rank()))
torch.distributed.barrier()
torch.distributed.destroy_process_group()
