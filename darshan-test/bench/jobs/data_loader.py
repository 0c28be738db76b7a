"""usage: data_loader.py DIRECTORY    Reads each file of DIRECTORY once, in random order, in forked workers."""

import multiprocessing
import random
import sys
import zlib
from pathlib import Path


def load_sample(sample: Path) -> int:
    return zlib.crc32(sample.read_bytes())


if __name__ == "__main__":
    samples = sorted(Path(sys.argv[1]).iterdir())
    random.Random(1).shuffle(samples)
    with multiprocessing.get_context("fork").Pool(2) as workers:
        print(sum(workers.imap(load_sample, samples, chunksize=64)))
        workers.close()
        workers.join()
