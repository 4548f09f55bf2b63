"""Starts children of each sort while another thread allocates."""

import multiprocessing
import os
import threading

import torch


class Numbers(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        return torch.full((1000,), index)


def hold(size):
    return torch.empty(size, dtype=torch.uint8).numel()


def churn(stop):
    while not stop.is_set():
        torch.empty(10)


if __name__ == "__main__":
    print(sum(int(batch.sum()) for batch in torch.utils.data.DataLoader(Numbers(), batch_size=2, num_workers=2)))
    for method, target, arguments in (("spawn", hold, (5_000_000,)), ("fork", int, ())):
        child = multiprocessing.get_context(method).Process(target=target, args=arguments)
        child.start()
        child.join()
    stop = threading.Event()
    thread = threading.Thread(target=churn, args=(stop,))
    thread.start()
    for _ in range(20):
        if os.fork() == 0:
            os._exit(hold(777) - 777)
        assert os.wait()[1] == 0
    stop.set()
    thread.join()
