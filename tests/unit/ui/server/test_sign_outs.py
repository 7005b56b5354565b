from wedge_core.ui.server.sign_outs import SignOutRegistry
from wedge_core.ui.server.state import ServerState


def test_sign_out_survives_a_restart(sqlite_workspace):
    ServerState(sqlite_workspace).revoke_sign_in("ended")
    restarted_state = ServerState(sqlite_workspace)
    assert restarted_state.is_revoked("ended")
    assert not restarted_state.is_revoked("other")
    assert not restarted_state.is_revoked(None)


def test_sign_out_that_cannot_be_written_holds_in_this_process(tmp_path, caplog):
    registry = SignOutRegistry(tmp_path / "missing" / "sign-outs")
    registry.add_sign_in("ended")
    assert "ended" in registry
    assert "Cannot record a sign-out" in caplog.text
