"""Apart from the other checks, so that only the models that use torch depend on its version."""


def require_device(device: str) -> None:
    if device == "cpu":
        return
    import torch

    if (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise ValueError(
            f"device={device}, but PyTorch finds no such CUDA device. "
            "Use device=cpu, or install a CUDA build of PyTorch on a machine with a GPU."
        )
