// A typed client of `studymate serve`. Make its types first:
//   npx openapi-typescript http://127.0.0.1:8000/openapi.json -o studymate.d.ts
import createClient from "openapi-fetch";
import type { components, paths } from "./studymate.js";

type Turn = components["schemas"]["Turn"];

/** `token` is a Supabase access token: `session.access_token` in supabase-js. */
export function studymate(baseUrl: string, token: string) {
  return createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });
}

type Api = ReturnType<typeof studymate>;

export async function resume(api: Api, course: string): Promise<Turn> {
  const { data, error } = await api.POST("/v1/courses/{course}/resume", { params: { path: { course } } });
  if (error) throw new Error(error.error.message);
  return data;
}

/** Calls `onText` with each piece of the reply. After a failure, call it again with the same `key`. */
export async function send(
  api: Api,
  course: string,
  message: { text: string; key: string },
  onText: (piece: string) => void,
): Promise<Turn> {
  const { data, error } = await api.POST("/v1/courses/{course}/turns", {
    params: { path: { course } },
    body: message,
    headers: { Accept: "text/event-stream" },
    parseAs: "stream",
  });
  if (error) throw new Error(error.error.message);

  const reader = data!.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const events = (unread + chunk.value).split("\n\n");
    unread = events.pop()!;
    for (const event of events) {
      if (event.startsWith(":")) continue; // A comment, which keeps the connection alive.
      const [, name, json] = event.match(/^event: (.*)\ndata: (.*)$/)!;
      const value = JSON.parse(json);
      if (name === "text") onText(value.text);
      if (name === "turn") return value;
      if (name === "error") throw new Error(value.error.message);
    }
  }
  throw new Error("The reply was cut short");
}
