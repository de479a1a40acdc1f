import type { Schema } from "@/api/client";
import { useList } from "@/api/queries";
import { Checkbox, ProjectLink, TextField } from "@/ui";
import "./alerts.css";

type Chosen = { emails: string[] | null; channels: number[] };

export const useChannels = () => useList<Schema<"AlertChannel">>("channels", { limit: 500 }, { live: ["alerts"] });

/** A form's values, with those of `Recipients` as the API takes them. */
export function withRecipients(form: HTMLFormElement) {
  const data = new FormData(form);
  const { mail, ...values } = Object.fromEntries(data);
  const emails = String(data.get("emails")).match(/[^\s,;]+/g);
  return { ...values, emails: mail ? emails : [], channels: data.getAll("channels").map(Number) };
}

/** `shared` is for an organisation's budget, which can't use one project's channels. */
export function Recipients({ chosen, shared }: { chosen?: Chosen; shared?: boolean }) {
  const channels = useChannels().rows.filter(({ scope }) => !shared || scope === "organisation");
  return (
    <fieldset className="stack choices">
      <legend>Send alerts by</legend>
      <div className="row wrap">
        <Checkbox name="mail" label="Email" defaultChecked={chosen?.emails?.length !== 0} />
        {channels.map(({ id, name }) => (
          <Checkbox key={id} name="channels" value={id} label={name} defaultChecked={chosen?.channels.includes(id)} />
        ))}
        {!channels.length && (
          <ProjectLink className="small" to="alerts" search={{ tab: "channels" }}>
            Add Slack or a webhook
          </ProjectLink>
        )}
      </div>
      <TextField
        name="emails"
        label="Email addresses"
        placeholder="The organisation's owners and admins"
        defaultValue={chosen?.emails?.join(", ")}
      />
    </fieldset>
  );
}
