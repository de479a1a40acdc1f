import { tokensOf, type Trace } from "@/api/types";
import { Markdown } from "@/features/content/Markdown";
import { Outcome, TraceCost, TraceDuration } from "@/features/traces/columns";
import { formatDuration } from "@/lib/format";
import { Elapsed, Notice, ProjectLink, Status, Time, Tokens } from "@/ui";
import { useWords } from "./useWords";

// OTLP clients can't say that a run resumes another, but with no question of its own it can only be that.
const resumes = (run: Trace, before?: Trace) => before?.status === "interrupted" && (run.resumed || !run.question);

function Said({ role, name, text }: { role: string; name: string; text: string }) {
  return (
    <div className="message" data-role={role}>
      <header>{name}</header>
      <Markdown text={text} />
    </div>
  );
}

/** One run of a thread. A run that answers an interrupt is drawn joined to the run that asked. */
export function Turn({ run, before, after }: { run: Trace; before?: Trace; after?: Trace }) {
  const { question, answer } = useWords(run);
  const resumed = resumes(run, before);
  const waited = resumed && formatDuration(Math.max(0, Date.parse(run.started_at) - Date.parse(before!.ended_at!)));

  return (
    <article className="card turn" data-resumed={resumed}>
      <header className="row wrap muted small">
        <Status status={run.status} />
        <Time at={run.started_at} />
        <span className="grow">{resumed && `Resumed after ${waited}`}</span>
        <TraceDuration trace={run} />
        <span>
          <Tokens count={tokensOf(run)} /> tokens
        </span>
        <TraceCost trace={run} />
        <ProjectLink to={`traces/${run.id}`}>Open trace</ProjectLink>
      </header>
      {question && (
        <Said role="user" name={run.resumed ? "The person's answer" : (run.user_id ?? "User")} text={question} />
      )}
      {answer && run.status !== "interrupted" && <Said role="assistant" name={run.agent} text={answer} />}
      {run.status === "running" && <Outcome trace={run} />}
      {run.status === "interrupted" ? (
        <Notice tone="warn">
          <strong>
            {after ? (
              "Asked a person"
            ) : (
              <>
                Waiting for a person for <Elapsed since={run.ended_at!} />
              </>
            )}
          </strong>
          <p className="verbatim">{run.message}</p>
        </Notice>
      ) : (
        run.status !== "ok" && run.message && <Notice tone="bad">{run.message}</Notice>
      )}
    </article>
  );
}
