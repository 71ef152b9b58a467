"""The store behind other frameworks: MCP and the OpenAI Agents SDK."""
