"""Supabase's accounts, as both the web server and the MCP server admit them."""
