"""Run the tests that use the database on real PostgreSQL, Redis and S3 servers: `make test-servers`."""

import os
import subprocess
import sys

from tests.support.environment import scrub
from tests.support.servers import S3, Postgres, Redis

if __name__ == "__main__":
    scrub()
    with Postgres() as postgres, Redis() as redis, S3() as s3:
        servers = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url, **s3.new_bucket()}
        environment = os.environ | {f"TEST_{name}": value for name, value in servers.items()}
        command = [sys.executable, "-m", "pytest", "-n", "2", "-m", "database and not slow", *sys.argv[1:]]
        status = subprocess.run(command, env=environment).returncode
    sys.exit(status)
