"""Gets the default model's weights, once."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from burnish import settings
from burnish.core.errors import CannotMeasure


@dataclass(frozen=True)
class Source:
    """A model on Hugging Face. `published` is its file in the publisher's GGUF repository."""

    repository: str
    bits: int
    published: str = ""

    @property
    def path(self) -> Path:
        return settings.cache() / "models" / f"{self.repository.split('/')[-1]}.gguf"


DEFAULT = Source("HuggingFaceTB/SmolLM2-1.7B-Instruct", 4, "smollm2-1.7b-instruct-q4_k_m.gguf")
TINY = Source("HuggingFaceTB/SmolLM2-135M-Instruct", 8)


def fetch(source: Source, say: Callable[[str], None]) -> Path:
    """The model as a GGUF file: the publisher's where reachable, else converted from safetensors."""
    target = source.path
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            say(f"Downloading {source.repository}. This happens once.")
            if not (source.published and _download_published(source)):
                _download_and_convert(source, say)
    return target


def _download_published(source: Source) -> bool:
    from huggingface_hub import hf_hub_download

    try:
        file = hf_hub_download(f"{source.repository}-GGUF", source.published, local_dir=source.path.parent)
    except Exception:  # Whatever the cause, the safetensors are the next thing to try.
        return False
    Path(file).replace(source.path)
    return True


def _download_and_convert(source: Source, say: Callable[[str], None]) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    from burnish.models.local.convert import convert

    if not sys.stderr.isatty():
        disable_progress_bars()
    try:
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
            folder = Path(hf_hub_download(source.repository, name)).parent
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        raise CannotMeasure(
            f"Could not download {source.repository} from huggingface.co ({type(error).__name__}). "
            "Check the connection and the free disk space, or give a file you have as local:FILE.gguf."
        ) from error
    say("Converting it for llama.cpp.")
    partial = source.path.with_suffix(".partial")
    convert(folder, partial, bits=source.bits)
    partial.replace(source.path)
