"""The software stacks that the suites run on, and their installation outside the source tree."""

import fcntl
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import LIBDIR, PREFIX, run_command

CACHE_DIRECTORY = Path(os.environ.get("TEST_CACHE_DIR", Path.home() / ".cache/darshan-test")).resolve()
HDF5_PROGRAM_DIRECTORY = Path(os.environ.get("TEST_HDF5_PROGRAM_DIR", "/nonexistent")).resolve()
# The directories that every sandbox and container must provide, even if they are below /tmp.
SHARED_DIRECTORIES = [PREFIX, LIBDIR, CACHE_DIRECTORY, HDF5_PROGRAM_DIRECTORY]


@dataclass(frozen=True)
class HostEnvironment:
    """The packages of maint/debian-packages.txt."""

    def install(self):
        pass

    def get_variables(self):
        return {"PATH": "/usr/bin:/bin"}

    def make_container_command(self):
        return []


@dataclass(frozen=True)
class InstalledEnvironment(HostEnvironment):
    name: str
    packages: str

    @property
    def directory(self):
        return CACHE_DIRECTORY / self.name

    def install(self):
        """Installs the packages, unless the stamp file shows a complete installation of the same ones."""
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        with open(CACHE_DIRECTORY / f"{self.name}.stamp", "a+") as stamp_file:
            fcntl.flock(stamp_file, fcntl.LOCK_EX)
            stamp_file.seek(0)
            if stamp_file.read() != repr(self) or not self.directory.is_dir():
                stamp_file.truncate(0)
                shutil.rmtree(self.directory, ignore_errors=True)
                self.install_packages()
                stamp_file.write(repr(self))


def make_bwrap_command(system_directories):
    """Returns a command prefix that replaces the system by `system_directories`, {mount point: source}."""
    shared_paths = ["/etc", "/sys", "/proc", "/dev", "/tmp", *SHARED_DIRECTORIES]
    mounts = {**system_directories, **{path: path for path in shared_paths}}
    return [
        "bwrap",
        *(word for target, source in mounts.items() for word in ("--dev-bind-try", source, target)),
    ]


@dataclass(frozen=True)
class DebianEnvironment(InstalledEnvironment):
    """The unpacked packages of the Debian release `name`, run as a container."""

    def install_packages(self):
        packages = ",".join(["base-files", "bash", "coreutils", "dash", *self.packages.split()])
        run_command("mmdebstrap", "--variant=extract", f"--include={packages}", self.name, self.directory)
        # Unpacking runs no installation scripts, and Python starts several times slower without bytecode.
        compile_command = ["python3", "-m", "compileall", "-q", "-x", "/tests?/|/dist-packages/", "/usr/lib"]
        run_command(*self.make_container_command(), *compile_command, env=self.get_variables())

    def make_container_command(self):
        return make_bwrap_command(
            {f"/{name}": self.directory / name for name in ("bin", "lib", "lib64", "usr")}
        )


@dataclass(frozen=True)
class CondaEnvironment(InstalledEnvironment):
    """Packages of conda-forge. If they include a sysroot, they run in a container that has only its glibc."""

    # The Python packages whose tests are only in their source distribution. They are unpacked in $SOURCES.
    source_packages: str

    def install_packages(self):
        packages = [*self.packages.split(), "pip"]
        run_command("micromamba", "create", "-qy", "-p", self.directory, "-c", "conda-forge", *packages)
        for package in self.source_packages.split():
            self.unpack_source_distribution(package)

    def unpack_source_distribution(self, package):
        python, sources = self.directory / "bin/python", self.directory / "sources" / package
        script = f"from importlib.metadata import version; print(version('{package}'), end='')"
        requirement = f"{package}=={run_command(python, '-c', script).stdout}"
        options = ["--no-deps", "--no-binary", package, "--dest", sources]
        run_command(python, "-m", "pip", "download", *options, requirement, env=self.get_variables())
        run_command("tar", "xf", *sources.iterdir(), "--strip-components=1", "--no-same-owner", "-C", sources)

    def get_variables(self):
        return {"PATH": f"{self.directory}/bin:/usr/bin:/bin", "SOURCES": self.directory / "sources"}

    def make_container_command(self):
        if "sysroot" not in self.packages:
            return []
        (libraries,) = self.directory.glob("*/sysroot/lib64")
        programs = self.directory / "bin"
        command = make_bwrap_command({"/lib64": libraries, "/usr/lib64": libraries})
        return [*command, "--symlink", programs / "bash", "/bin/sh", "--symlink", programs, "/usr/bin"]


PYTHON_PACKAGES = "hypothesis mpi4py netcdf4 pytables pytest pytest-mpi"
ENVIRONMENTS = {
    "host": HostEnvironment(),
    "glibc2.31": DebianEnvironment("bullseye", "libpython3.9-testsuite python3 stress-ng"),
    "glibc2.41": DebianEnvironment("trixie", "libglib2.0-tests libpython3.13-testsuite python3 stress-ng"),
    "glibc2.28-mpich4-hdf1.12": CondaEnvironment(
        "mpich4",
        f"sysroot_linux-64=2.28 bash coreutils mpich=4 hdf5=1.12.*=mpi* h5py=*=mpi* {PYTHON_PACKAGES}",
        source_packages="mpi4py",
    ),
    "openmpi4-hdf1.10": CondaEnvironment(
        "openmpi4", f"openmpi=4 hdf5=1.10 h5py {PYTHON_PACKAGES}", source_packages="mpi4py netCDF4"
    ),
    "openmpi5-hdf1.14": CondaEnvironment(
        "openmpi5",
        f"openmpi=5 hdf5=1.14.6=mpi* h5py=*=mpi* {PYTHON_PACKAGES}",
        source_packages="mpi4py netCDF4",
    ),
    "mpich5-hdf2": CondaEnvironment(
        "mpich5", f"mpich=5 hdf5=2 h5py {PYTHON_PACKAGES}", source_packages="mpi4py netCDF4"
    ),
}
