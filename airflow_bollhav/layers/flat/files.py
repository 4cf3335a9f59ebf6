"""A flat file's bytes as a frame, by the ending of its name."""

import bz2
import gzip
import io
import zipfile
import zlib
from mmap import mmap
from pathlib import PurePosixPath

import polars as pl

from airflow_bollhav.layers.flat.delimited import read_delimited
from airflow_bollhav.layers.flat.objects import read_json
from airflow_bollhav.layers.flat.reading import Reading
from airflow_bollhav.layers.flat.values import with_types
from airflow_bollhav.layers.flat.workbook import read_workbook
from airflow_bollhav.layers.jobs import file_kind

MAX_UNPACKED_BYTES = 4 << 30


def read_flat_file(data: bytes | mmap, reading: Reading) -> pl.DataFrame:
    kind = file_kind(reading.location)
    if PurePosixPath(reading.location).suffix.lower() in (".gz", ".bz2", ".zip"):
        data = _unpacked(data[:], reading)
    if kind in ("json", "json_lines"):
        table = read_json(data[:], reading, lines=kind == "json_lines")
    elif kind == "workbook":
        table = read_workbook(data[:], reading)
    else:
        table = read_delimited(data, reading)
    return with_types(table, reading)


def _unpacked(data: bytes, reading: Reading) -> bytes:
    ending = PurePosixPath(reading.location).suffix.lower()
    try:
        if ending == ".zip":
            stream = _only_member(zipfile.ZipFile(io.BytesIO(data)), reading)
        else:
            stream = (gzip if ending == ".gz" else bz2).open(io.BytesIO(data))
        unpacked = io.BytesIO()
        while block := stream.read(1 << 24):
            unpacked.write(block)
            if unpacked.tell() > MAX_UNPACKED_BYTES:
                raise reading.refusal("unpacks to more than 4 GiB. Unpack it, or split it.")
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise reading.refusal(f"cannot be unpacked ({error}). Pack it again.") from None
    return unpacked.getvalue()


def _only_member(archive: zipfile.ZipFile, reading: Reading) -> io.BufferedIOBase:
    reading.repaired = True
    names = [name for name in archive.namelist() if name[-1] != "/" and "__MACOSX" not in name]
    if len(names) != 1:
        raise reading.refusal(f"holds {len(names)} files. Pack exactly one.")
    member: io.BufferedIOBase = archive.open(names[0])  # type: ignore[assignment]
    return member
