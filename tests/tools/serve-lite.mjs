// Serves Supabase's REST and Auth APIs over a throwaway PostgreSQL database, for the tests.
import { serve } from "@hono/node-server";
import { App } from "@supabase/lite";
import { createPostgresConnection } from "@supabase/lite/postgres";

const { DATABASE_URL, JWT_SECRET, PORT, SUPABASE_PUBLISHABLE_KEY, SUPABASE_SECRET_KEY } = process.env;
const JSONB = 3802;
const TIMESTAMPTZ = 1184;

function isJsonText(value) {
  if (typeof value !== "string") return false;
  try {
    JSON.parse(value);
    return true;
  } catch {
    return false;
  }
}

const types = {
  // Function arguments reach the driver as JSON text, which it would encode a second time.
  jsonb: {
    to: JSONB,
    from: [JSONB],
    parse: JSON.parse,
    serialize: (value) => (isJsonText(value) ? value : JSON.stringify(value)),
  },
  // A JavaScript Date would lose the microseconds, and cannot hold "now()".
  timestamptz: {
    to: TIMESTAMPTZ,
    from: [TIMESTAMPTZ],
    parse: (text) => text.replace(" ", "T") + (/[+-]\d{2}$/.test(text) ? ":00" : ""),
    serialize: (text) => text,
  },
};

// The driver throws outside any request when its server is killed mid-transaction. PostgREST would carry on.
process.on("uncaughtException", (error) => console.error(error));

const app = new App({
  connection: await createPostgresConnection({ url: DATABASE_URL, postgresOptions: { types } }),
  auth: {
    enabled: true,
    enable_signup: true,
    email: { enable_confirmations: false },
    jwt_secret: JWT_SECRET,
    publishable_key: SUPABASE_PUBLISHABLE_KEY,
    secret_key: SUPABASE_SECRET_KEY,
  },
});
await app.ensureSystemSchema();
serve({
  hostname: "127.0.0.1",
  port: Number(PORT),
  fetch: (request) => app.fetch(request, { peerAddress: "127.0.0.1" }),
});
