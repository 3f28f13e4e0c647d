from tests.support.recruiting import desk, fake_server, fakes  # noqa: F401
