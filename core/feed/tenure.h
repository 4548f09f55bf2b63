/* Tenure's C API: report an allocator, reference counts or caches that the program already has.
 *
 * Every function is safe from any thread and never waits for a monitor. When there is no feed (TENURE_FEED=off, or in
 * a forked child) the open functions return NULL, and every function accepts NULL and does nothing. A call that makes
 * no sense, such as freeing an address that is not allocated, changes nothing and is shown in the monitor as misuse. */
#ifndef TENURE_FEED_TENURE_H
#define TENURE_FEED_TENURE_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this header is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenure_owner tenure_owner;
typedef struct tenure_allocator tenure_allocator;
typedef struct tenure_kernels tenure_kernels;
typedef struct tenure_cache tenure_cache;

typedef enum { TENURE_HOST, TENURE_CUDA } tenure_device_kind;

typedef enum {
    TENURE_OTHER,
    TENURE_WEIGHTS,
    TENURE_OPTIMIZER,
    TENURE_KV_CACHE,
    TENURE_GRADIENTS,
    TENURE_ACTIVATIONS,
    TENURE_INPUTS,
    TENURE_RESULTS
} tenure_category;

/* Marks the start of a step of the program's main loop. */
void tenure_step(uint64_t number);

/* An owner is a model, a request or the like. What it still holds after it is closed is shown as leaked. */
tenure_owner* tenure_owner_open(const char* name);
void tenure_owner_close(tenure_owner* owner);

/* capacity_bytes is the device's, or 0 if unknown. Closing an allocator releases all that it still has. */
tenure_allocator* tenure_allocator_open(const char* name, tenure_device_kind kind, uint32_t index,
                                        uint64_t capacity_bytes);
void tenure_allocator_close(tenure_allocator* allocator);
/* Report an allocation after making it and a free before making it. owner and name may be NULL. */
void tenure_allocated(tenure_allocator* allocator, const void* address, uint64_t bytes, const tenure_owner* owner,
                      const char* name, tenure_category category);
void tenure_freed(tenure_allocator* allocator, const void* address);
/* Optional: the ranges that blocks are cut from. Without them, reserved memory is shown as unknown. */
void tenure_reserved(tenure_allocator* allocator, const void* address, uint64_t bytes);
void tenure_released(tenure_allocator* allocator, const void* address);
void tenure_out_of_memory(tenure_allocator* allocator, uint64_t bytes, const tenure_owner* owner);

/* The reference-counted kernels of one device. A kernel is shown from its first reference to its last. */
tenure_kernels* tenure_kernels_open(tenure_device_kind kind, uint32_t index);
void tenure_kernels_close(tenure_kernels* kernels);
/* change is positive to take references and negative to give them back. owner may be NULL. */
void tenure_referenced(tenure_kernels* kernels, const char* name, const tenure_owner* owner, int64_t change);

/* capacity is in entries, or 0 for no limit. key_text may be NULL; it is read only on a miss. */
tenure_cache* tenure_cache_open(const char* name, uint64_t capacity);
void tenure_cache_close(tenure_cache* cache);
void tenure_cache_hit(tenure_cache* cache, uint64_t key_hash);
void tenure_cache_miss(tenure_cache* cache, uint64_t key_hash, const char* key_text);
/* Optional: with these two the monitor also knows the number of entries, and what misses cost. */
void tenure_cache_inserted(tenure_cache* cache, uint64_t key_hash, uint64_t bytes, uint64_t build_nanoseconds);
void tenure_cache_evicted(tenure_cache* cache, uint64_t key_hash);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
