// Drives examples/client.ts against a running server. Each @ts-expect-error fails the build if the types are loose.
import { resume, send, studymate } from "./client.js";

declare const process: { argv: string[] };
const [baseUrl, course, learnerToken, teacherToken] = process.argv.slice(2);
const learner = studymate(baseUrl, learnerToken);
const params = { path: { course } };

const first = await resume(learner, course);
let streamed = "";
const turn = await send(learner, course, { text: "5", key: "k" }, (piece) => (streamed += piece));
const action: "ADVANCE" | "REINFORCE" | "SIMPLIFY" | undefined = turn.lesson?.action;

const note = await learner.POST("/v1/notes", { body: { text: "Likes owls" } });
const refused = await learner.GET("/v1/courses/{course}/report", { params });
const report = await studymate(baseUrl, teacherToken).GET("/v1/courses/{course}/report", { params });

export function neverCalled() {
  // @ts-expect-error: a turn needs its text.
  learner.POST("/v1/courses/{course}/turns", { params, body: { key: "k" } });
  // @ts-expect-error: there is no such kind.
  learner.POST("/v1/notes", { body: { text: "", kind: "secret" } });
  // @ts-expect-error: a learner is never sent the key.
  first.problem?.answers;
  // @ts-expect-error: the report has no such part.
  report.data?.pupils;
}

console.log(
  JSON.stringify({
    prompt: first.problem?.prompt,
    action,
    isWhole: streamed === turn.reply,
    kind: note.data?.kind,
    refusal: refused.error?.error.code,
    answers: report.data?.answers,
  }),
);
