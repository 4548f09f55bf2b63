"""Eight workers, whose batches need most of a 64 MB /dev/shm."""

import sys
from pathlib import Path

import torch


class Numbers(torch.utils.data.Dataset):
    def __len__(self):
        return int(sys.argv[1])

    def __getitem__(self, index):
        return torch.full((5 << 20,), index % 2, dtype=torch.uint8)


total = sum(int(batch.sum()) for batch in torch.utils.data.DataLoader(Numbers(), num_workers=8, prefetch_factor=1))
print(total, sum(feed.lstat().st_blocks for feed in Path("/dev/shm").glob("tenure-*/*")))
