"""The ContextManager MCP server. `python scripts/mcp_server.py` takes the options of `studymate mcp`."""

import os
import sys
from pathlib import Path

_CHECKOUT = Path(__file__).resolve().parent.parent
if __name__ == "__main__":
    sys.path.insert(0, str(_CHECKOUT))

from backend.integrations.context_service import ContextService  # noqa: E402

__all__ = ["ContextService"]

if __name__ == "__main__":
    from backend.cli import main
    from backend.config import find_env_file

    # MCP clients start a server in whatever folder they like.
    if find_env_file() is None and (_CHECKOUT / ".env").is_file():
        os.environ["STUDYMATE_ENV_FILE"] = str(_CHECKOUT / ".env")
    main(["mcp", *sys.argv[1:]])
