import { useState } from "react";
import type { Schema } from "@/api/client";
import { useAction } from "@/api/queries";
import { useMe } from "@/lib/session";
import { Button, Checkbox, Code, Form, Notice, SelectField, TextField } from "@/ui";
import { useOrganisation } from "./SettingsPage";

type Seat = Pick<Schema<"Colleague">, "role" | "projects">;

const ROLES: Record<Seat["role"], string> = {
  viewer: "Reads traces, costs and exports.",
  member: "Also scores runs, mutes findings and stops runs.",
  admin: "Also manages projects, keys, budgets and people, in every project.",
  owner: "Also manages owners and can delete the organisation.",
};

function SeatFields({ seat, onChange }: { seat: Seat; onChange: (seat: Seat) => void }) {
  const organisation = useOrganisation();
  const { role, projects } = seat;
  const choose = (chosen: Seat["projects"]) => onChange({ role, projects: chosen });
  return (
    <>
      <SelectField
        label="Role"
        hint={ROLES[role]}
        value={role}
        onChange={({ target }) => onChange({ projects, role: target.value as Seat["role"] })}
      >
        {Object.keys(ROLES).map((option) => (
          <option key={option} disabled={option === "owner" && organisation.role !== "owner"}>
            {option}
          </option>
        ))}
      </SelectField>
      {(role === "member" || role === "viewer") && (
        <fieldset className="choices stack">
          <legend>Projects</legend>
          <Checkbox
            label="All projects, future ones too"
            checked={!projects}
            onChange={() => choose(projects ? null : [])}
          />
          {projects &&
            organisation.projects.map(({ slug, name }) => (
              <Checkbox
                key={slug}
                label={name}
                checked={projects.includes(slug)}
                onChange={({ target }) =>
                  choose(target.checked ? [...projects, slug] : projects.filter((other) => other !== slug))
                }
              />
            ))}
        </fieldset>
      )}
    </>
  );
}

export function ChangeSeat({ member, close }: { member: Schema<"Colleague">; close: () => void }) {
  const [seat, setSeat] = useState<Seat>({ role: member.role, projects: member.projects });
  const change = useAction<Seat>("PUT", `${useOrganisation().api}/members/${member.id}`);
  return (
    <Form action={change} submit="Save" onCancel={close} onSubmit={() => change.mutate(seat, { onSuccess: close })}>
      <SeatFields seat={seat} onChange={setSeat} />
    </Form>
  );
}

export function Invite({ close }: { close: () => void }) {
  const mailEnabled = useMe().data?.mail_enabled;
  const [seat, setSeat] = useState<Seat>({ role: "member", projects: null });
  const invite = useAction<Seat & { email?: string }, Schema<"Invited">>(
    "POST",
    `${useOrganisation().api}/invitations`,
  );
  if (!invite.data) {
    const hint = mailEnabled
      ? "Leave it empty to get a link that you pass on yourself."
      : "Optional. This server sends no mail, so you will get a link to pass on.";
    return (
      <Form
        action={invite}
        submit="Invite"
        onCancel={close}
        onSubmit={({ email }) => invite.mutate({ ...seat, email })}
      >
        <TextField label="Email" name="email" type="email" hint={hint} />
        <SeatFields seat={seat} onChange={setSeat} />
      </Form>
    );
  }
  const { email, link } = invite.data;
  return (
    <div className="stack">
      {link && email && mailEnabled && <Notice tone="warn">The email could not be sent.</Notice>}
      <p>
        {link ? "Pass this link on. It works once, within seven days." : `An invitation is on its way to ${email}.`}
      </p>
      {link && <Code>{link}</Code>}
      <div className="row end">
        <Button variant="primary" onClick={close}>
          Done
        </Button>
      </div>
    </div>
  );
}
