"""Distributed training over the processes that `torchrun` starts. It also works with just one."""

import os
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, distributed

from tendon_wbc.errors import InputError

LOOPBACK = "127.0.0.1"
OPEN_PORT_WARNING = (
    "torchrun is listening on every network interface, with no authentication. To avoid that, "
    "export TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1 and give torchrun "
    "`--rdzv-backend c10d --rdzv-conf store_type=file`."
)


@dataclass(frozen=True)
class Ranks:
    """This process's place among the training processes, and operations across all of them.

    `threads` is this process's share of the machine's CPU threads.
    """

    rank: int
    count: int
    device: str
    threads: int

    def mean(self, figures: dict[str, float]) -> dict[str, float]:
        """Return each figure's mean over the ranks."""
        if self.count == 1:
            return figures
        values = torch.tensor(list(figures.values()), dtype=torch.float64, device=self.device)
        distributed.all_reduce(values)
        return dict(zip(figures, (values / self.count).tolist(), strict=True))

    def average_in_place(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its mean over the ranks."""
        if self.count > 1:
            flat = torch.cat([tensor.ravel() for tensor in tensors])
            distributed.all_reduce(flat)
            means = (flat / self.count).split([tensor.numel() for tensor in tensors])
            for tensor, mean in zip(tensors, means, strict=True):
                tensor.copy_(mean.view_as(tensor))

    def broadcast(self, tensors: Sequence[Tensor]) -> None:
        """Give every rank the first rank's values."""
        if self.count > 1:
            for tensor in tensors:
                distributed.broadcast(tensor.detach(), 0)

    def gather(self, value: Any) -> list[Any]:
        """Return each rank's value, after waiting for every rank to make this call."""
        values = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value)
        return values


@contextmanager
def join_ranks(kind_of_device: str, threads: int | None) -> Iterator[Ranks]:
    """Join the other processes, if there are any, on `cpu` or `cuda`."""
    gpu = kind_of_device == "cuda"
    rank, count = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    local_count = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    if gpu:
        _require_gpus(local_count)
    device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if gpu else "cpu"
    threads = threads or max((os.cpu_count() or 1) // local_count, 1)
    torch.set_num_threads(threads)
    if gpu:
        torch.cuda.set_device(device)
    if count > 1:
        backend = "nccl" if gpu else "gloo"
        if local_count == count:
            _join_on_loopback(backend, rank, count)
        else:
            distributed.init_process_group(backend)
    try:
        yield Ranks(rank, count, device, threads)
    finally:
        if count > 1:
            distributed.destroy_process_group()


def _join_on_loopback(backend: str, rank: int, count: int) -> None:
    """Form the process group of one machine, with every port of ours on the loopback address."""
    interface = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(GLOO_SOCKET_IFNAME=interface, NCCL_SOCKET_IFNAME=interface)
    if os.environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True":
        # torchrun opened the store before it started us, so we can only point that out.
        if rank == 0:
            print(OPEN_PORT_WARNING, file=sys.stderr)
        distributed.init_process_group(backend)
        return
    # A TCPStore binds every interface, whatever its host name, unless it is given a bound socket.
    port = int(os.environ["MASTER_PORT"])
    listener = socket.create_server((LOOPBACK, port)).detach() if rank == 0 else None
    store = distributed.TCPStore(  # type: ignore[attr-defined]
        LOOPBACK, port, count, is_master=rank == 0, master_listen_fd=listener
    )
    distributed.init_process_group(backend, store=store, rank=rank, world_size=count)


def _require_gpus(count: int) -> None:
    if torch.version.cuda is None:
        cause = f"torch {torch.__version__} was built without CUDA; install a CUDA build of it"
    elif not torch.cuda.is_available():
        cause = "CUDA finds no usable GPU; check the driver and CUDA_VISIBLE_DEVICES"
    elif torch.cuda.device_count() < count:
        cause = f"{count} processes need a GPU each, and there are {torch.cuda.device_count()}"
    else:
        return
    raise InputError(f"--device cuda: {cause}, or train with --device cpu")
