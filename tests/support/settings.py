"""The product's settings on a scratch home. TEST_DATABASE_URL and its like put the suite on real servers."""

import atexit
import os
import shutil
import tempfile

from tests.support.environment import scrub

scrub()
os.environ["TAGSTUDY_HOME"] = tempfile.mkdtemp(prefix="tagstudy-test-")
atexit.register(shutil.rmtree, os.environ["TAGSTUDY_HOME"], ignore_errors=True)

from tagstudy.settings import *  # noqa: E402, F403
from tagstudy.settings import DATABASES, HOME  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that threads meet the real locks.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
# Otherwise every test client scans all static files. The real servers that tests start keep the product's setting.
WHITENOISE_AUTOREFRESH = True
