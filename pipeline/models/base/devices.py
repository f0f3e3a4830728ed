"""Whether torch can use a device."""

import torch


def require(device: str) -> None:
    if device != "cpu" and (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise ValueError(
            f"device={device}, but PyTorch finds no such CUDA device. "
            "Use device=cpu, or install a CUDA build of PyTorch on a machine with a GPU."
        )
