/* A C program that reports its own allocator, references and cache. It says "ready", and ends when its input does. */

#include <tenure/feed/tenure.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
    const char* name = argc > 1 ? argv[1] : "table";
    tenure_owner* model = tenure_owner_open(name);
    tenure_allocator* heap = tenure_allocator_open("malloc", TENURE_HOST, 0, 0);
    tenure_kernels* kernels = tenure_kernels_open(TENURE_HOST, 0);
    tenure_cache* plans = tenure_cache_open(name, 2);

    void* table = malloc(1000);
    void* scratch = malloc(5000);
    tenure_step(1);
    tenure_allocated(heap, table, 1000, model, name, TENURE_WEIGHTS);
    tenure_allocated(heap, scratch, 5000, NULL, NULL, TENURE_ACTIVATIONS);
    tenure_freed(heap, scratch);
    tenure_freed(heap, scratch); /* Misuse. */
    free(scratch);

    tenure_referenced(kernels, name, model, 3);
    tenure_referenced(kernels, name, model, -1);
    tenure_referenced(kernels, name, model, -3); /* Misuse. */
    tenure_referenced(kernels, "brief", NULL, 1);
    tenure_referenced(kernels, "brief", NULL, -1);

    for (uint64_t key = 1; key <= 3; ++key) {
        tenure_cache_miss(plans, key, name);
        tenure_cache_inserted(plans, key, 10, 1000);
    }
    tenure_cache_evicted(plans, 1);
    tenure_cache_hit(plans, 3);

    puts("ready");
    fflush(stdout);
    while (getchar() != EOF) {
    }

    tenure_freed(heap, table);
    free(table);
    tenure_cache_close(plans);
    tenure_kernels_close(kernels);
    tenure_allocator_close(heap);
    tenure_owner_close(model);
    return 0;
}
