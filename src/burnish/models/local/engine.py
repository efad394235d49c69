"""The `local` back end."""

import os
import secrets
import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from burnish.core.errors import BadInput, CannotMeasure
from burnish.core.paths import user_path
from burnish.core.trials import Output
from burnish.models.base import CallFailed, Model, Request
from burnish.models.local import weights

CONTEXT = 8192
MOST_REPLY_TOKENS = 1024
TEMPERATURE = 0.5

_starting = threading.Lock()


def is_installed() -> bool:
    return all(find_spec(name) for name in ("xllamacpp", "gguf", "huggingface_hub"))


class LocalModel(Model):
    """A GGUF file, or the default model when `file` is empty. It loads on the first call."""

    # On a CPU, parallel slots are no faster, and each would have to read the skill again.
    most_jobs = 1
    writes_edits = False

    def __init__(self, file: str, say: Callable[[str], None]) -> None:
        self.name = f"local:{file}" if file else "local"
        self._path, self._say = user_path(file) if file else None, say
        if not is_installed():
            raise BadInput("The local model needs the extra `local`. In a clone: pip install '.[local]'.")
        if self._path is not None:
            if not self._path.is_file():
                raise BadInput(f"{file} does not exist. Give the path of a GGUF file, or use plain `local`.")
            with self._path.open("rb") as stream:
                if stream.read(4) != b"GGUF":
                    raise BadInput(f"{file} is not a GGUF file. Give one that is, or use plain `local`.")

    def price(self, input_tokens: int, output_tokens: int) -> float:
        return 0.0

    def complete(self, request: Request) -> Output:
        if request.images:
            raise CallFailed("The local model cannot see images.", retry=False)
        with _starting:
            server = _server(self._path or weights.fetch(weights.DEFAULT, self._say))
        system = [{"role": "system", "content": request.system}] if request.system else []
        body: dict[str, Any] = {
            "messages": [*system, {"role": "user", "content": request.prompt}],
            "max_tokens": min(request.max_tokens, MOST_REPLY_TOKENS),
            "temperature": 0 if request.role == "judge" else TEMPERATURE,
            "seed": request.seed % 2**31,
        }
        if request.schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"schema": request.schema}}
        try:
            reply = server.handle_chat_completions(body)
        except (RuntimeError, ValueError) as error:
            raise CallFailed(f"llama.cpp: {error}", retry=False) from error
        if "choices" not in reply:
            raise CallFailed(f"llama.cpp: {reply.get('error', reply).get('message')}", retry=False)
        choice, usage = reply["choices"][0], reply["usage"]
        return Output(
            choice["message"].get("content") or "",
            cut_off=choice["finish_reason"] == "length",
            input_tokens=usage["prompt_tokens"],
            output_tokens=usage["completion_tokens"],
            cost_usd=0.0,
        )


def _threads() -> int:
    """llama.cpp slows badly when its threads outnumber the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores if cores <= 4 else max(4, min(cores // 2, 16))


@cache
def _server(path: Path) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.n_ctx, params.n_parallel = CONTEXT, 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    params.cache_ram_mib = 1024
    params.verbosity, params.warmup = -1, False
    # The library always opens a loopback port. A key that nobody knows keeps other programs out.
    params.api_keys, params.ui, params.endpoint_slots = [secrets.token_hex(16)], False, False
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise CannotMeasure(f"llama.cpp could not load {path}: {error}. Replace or delete the file.") from error
