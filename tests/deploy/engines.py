"""Real databases and onnxruntime, each as a function from a model and a frame to probabilities."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

DIALECTS = ["sqlite", "duckdb", "postgres"]
TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP", "m": "INTERVAL"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def postgres():
    """A connection to a server of our own, which listens only on a socket in its folder."""
    psycopg = pytest.importorskip("psycopg")
    installed = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    if not any(installed):
        pytest.skip("PostgreSQL's server is not installed")
    programs = Path(next(filter(None, installed))).parent
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-k {folder} -c listen_addresses= -c fsync=off -c timezone=Asia/Tokyo"
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", options)
        try:
            with psycopg.connect(
                host=folder, user="test", dbname="postgres", autocommit=True
            ) as to:
                yield to
        finally:
            run("pg_ctl", "stop", "-w", "-m", "immediate")


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def _cell(self, value):
        if isinstance(value, pd.Timestamp):
            return str(value) if self.dialect == "sqlite" else value.to_pydatetime()
        if isinstance(value, pd.Timedelta):
            return value.total_seconds() if self.dialect == "sqlite" else value.to_pytimedelta()
        return None if pd.isna(value) else value

    def store(self, frame, table="t", types=None):
        types = {n: TYPES.get(t.kind, "TEXT") for n, t in frame.dtypes.items()} | (types or {})
        columns = ", ".join(f"{quoted(name)} {types[name]}" for name in frame)
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        self.connection.execute(f"CREATE TABLE {quoted(table)} ({columns})")
        mark = "%s" if self.dialect == "postgres" else "?"
        marks = ", ".join([f"({', '.join([mark] * frame.shape[1])})"] * len(frame))
        cells = [self._cell(value) for value in frame.astype(object).to_numpy().ravel()]
        self.connection.execute(f"INSERT INTO {quoted(table)} VALUES {marks}", cells)

    def query(self, sql):
        cursor = self.connection.execute(sql)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    def __call__(self, model, frame):
        self.store(frame)
        return self.query(model.to_sql("t", self.dialect)).to_numpy(float)


class Spark(Database):
    """Tables are temporary views of Arrow tables."""

    def store(self, frame, table="t", types=None):
        import pyarrow as pa
        from pyspark.sql.functions import col

        rows = self.connection.createDataFrame(pa.Table.from_pandas(frame, preserve_index=False))
        for name, kind in (types or {}).items():
            rows = rows.withColumn(name, col(name).cast(kind))
        rows.coalesce(1).createOrReplaceTempView(table)

    def query(self, sql):
        result = self.connection.sql(sql)
        return pd.DataFrame(result.collect(), columns=result.columns)


@contextmanager
def spark():
    """A local session, which listens on loopback alone."""
    sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    settings = {
        "ui.enabled": "false",
        "driver.host": "127.0.0.1",
        "driver.bindAddress": "127.0.0.1",
    }
    settings |= {"sql.session.timeZone": "UTC", "sql.shuffle.partitions": "1"}
    builder = sql.SparkSession.builder.master("local[1]")
    with builder.config(
        map={f"spark.{key}": own for key, own in settings.items()}
    ).getOrCreate() as session:
        yield session


@contextmanager
def database(dialect):
    pytest.importorskip("sqlglot")
    if dialect == "postgres":
        opened = postgres()
    elif dialect == "spark":
        opened = spark()
    elif dialect == "duckdb":
        opened = pytest.importorskip("duckdb").connect(config={"threads": 1})
    else:
        opened = sqlite3.connect(":memory:")
    with opened as connection:
        yield (Spark if dialect == "spark" else Database)(dialect, connection)


def session_of(proto):
    runtime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx").checker.check_model(proto, full_check=True)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    return runtime.InferenceSession(proto.SerializeToString(), options, ["CPUExecutionProvider"])


def run_onnx(model, frame):
    pytest.importorskip("onnx")
    session, feed = session_of(model.to_onnx()), {}
    for needed in session.get_inputs():
        column = frame[needed.name]
        if column.dtype.kind == "M":
            column = column - pd.Timestamp(0)
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        if needed.type == "tensor(string)":
            values = column.astype(object).fillna("").astype(str).to_numpy(object)
        else:
            values = column.to_numpy(float, na_value=np.nan)
        feed[needed.name] = values[:, None]
    return session.run(["probability"], feed)[0].reshape(len(frame), -1)
