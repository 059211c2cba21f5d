"""Generates and compiles programs into a folder that can be run on another machine."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import answers
from .model import generate
from .source import write_program
from .toolchain import Settings, compile_program, prepare_folder


def build(settings: Settings, folder: Path, variants: list[str]) -> None:
    prepare_folder(folder, answers.MANIFEST)
    programs, compiles = [], []
    with ThreadPoolExecutor(settings.jobs) as pool:
        for batch in settings.batches():
            text, known = write_program(map(generate, batch.seeds))
            (folder / f"{batch.name}.cu").write_text(text)
            programs.append(answers.Program(batch.name, batch.level, variants, known))
            for variant in variants:
                flags = ["-fsanitize=cuda-bounds", *answers.VARIANTS[variant]]
                job = pool.submit(compile_program, settings, folder, batch, variant, flags)
                compiles.append(job)
    for each in compiles:
        each.result()
    answers.save(folder, programs)
