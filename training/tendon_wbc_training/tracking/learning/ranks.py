"""The processes that `torchrun` starts, or the only one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import distributed


@dataclass(frozen=True)
class Ranks:
    """`threads` is this process's share of the machine's."""

    rank: int
    count: int
    device: str
    threads: int

    def mean(self, figures: dict[str, float]) -> dict[str, float]:
        if self.count == 1:
            return figures
        values = torch.tensor(list(figures.values()), dtype=torch.float64, device=self.device)
        distributed.all_reduce(values)
        return dict(zip(figures, (values / self.count).tolist(), strict=True))

    def gather(self, own: Any) -> list[Any]:
        """Each rank's, once all have come this far."""
        everyone = [own] * self.count
        if self.count > 1:
            distributed.all_gather_object(everyone, own)
        return everyone


@contextmanager
def joined(gpu_wanted: bool, threads: int | None) -> Iterator[Ranks]:
    gpu = gpu_wanted and torch.cuda.is_available()
    rank, count = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if gpu else "cpu"
    threads = threads or max((os.cpu_count() or 1) // here, 1)
    torch.set_num_threads(threads)
    if gpu:
        torch.cuda.set_device(device)
    if count > 1:
        distributed.init_process_group("nccl" if gpu else "gloo")
    try:
        yield Ranks(rank, count, device, threads)
    finally:
        if count > 1:
            distributed.destroy_process_group()
