import { Link, useRouter } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { useState } from "react";
import type { Schema } from "@/api/client";
import { useAction } from "@/api/queries";
import { useMe } from "@/lib/session";
import { RequireLogin } from "@/shell/RequireLogin";
import { Badge, Card, ConfirmButton, DialogButton, Empty, Form, Table, TextField } from "@/ui";
import { PersonalPage } from "./parts";

type Values = Record<string, string>;

export function OrganisationsPage() {
  return (
    <RequireLogin>
      {({ user, organisations }) => (
        <PersonalPage
          title="Organisations"
          actions={
            <>
              <Link to="/account">Account</Link>
              {user!.may_create_organisation && (
                <DialogButton title="New organisation" icon={Plus}>
                  {(close) => <NewTenant path="/api/v1/organisations" onCreated={close} />}
                </DialogButton>
              )}
            </>
          }
        >
          {organisations.map((organisation) => (
            <Organisation key={organisation.slug} {...organisation} />
          ))}
          {!organisations.length && (
            <Empty title="You are in no organisation">
              {user!.may_create_organisation ? "Create one, or ask" : "Ask"} a colleague to invite you to theirs.
            </Empty>
          )}
        </PersonalPage>
      )}
    </RequireLogin>
  );
}

function Organisation({ id, slug, name, role, projects }: Schema<"Membership">) {
  const { history } = useRouter();
  const api = `/api/v1/organisations/${slug}`;
  const rename = useAction<Values>("PATCH", api);
  const manages = role === "owner" || role === "admin";
  const actions = (
    <div className="row wrap end">
      {manages && (
        <DialogButton title="New project" icon={Plus} small>
          {() => <NewTenant path={`${api}/projects`} onCreated={(project) => history.push(`/p/${slug}/${project}`)} />}
        </DialogButton>
      )}
      {manages && (
        <DialogButton title={`Rename ${name}`} text="Rename" variant="ghost" small>
          {(close) => (
            <Form action={rename} submit="Save" onSubmit={(values) => rename.mutate(values, { onSuccess: close })}>
              <TextField label="Name" name="name" defaultValue={name} required />
            </Form>
          )}
        </DialogButton>
      )}
      <ConfirmButton verb="Leave" subject={name} path={`${api}/members/${id}`}>
        You will need a new invitation to come back.
      </ConfirmButton>
      {role === "owner" && (
        <ConfirmButton verb="Delete" subject={name} path={api} typed={slug}>
          This erases all its projects, traces, keys and its audit log, for everyone. It can't be undone.
        </ConfirmButton>
      )}
    </div>
  );
  return (
    <Card title={name} hint={<Badge>{role}</Badge>} actions={actions} flush>
      <Table
        label={`Projects of ${name}`}
        rows={projects}
        rowKey={(project) => project.slug}
        empty={<Empty title="No projects">{manages ? "Create the first one." : "Ask an admin for access."}</Empty>}
        columns={[
          {
            header: "Project",
            width: "50%",
            cell: (project) => (
              <Link className="row-link" to="/p/$org/$project" params={{ org: slug, project: project.slug }}>
                {project.name}
              </Link>
            ),
          },
          { header: "Address", cell: (project) => <span className="mono muted">{`${slug}/${project.slug}`}</span> },
        ]}
      />
    </Card>
  );
}

const slugify = (name: string) =>
  name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "")
    .slice(0, 50);

function NewTenant({ path, onCreated }: { path: string; onCreated: (slug: string) => void }) {
  const me = useMe();
  const create = useAction<Values, { slug: string }>("POST", path);
  const [name, setName] = useState("");
  const [slug, setSlug] = useState<string>();
  // The shell takes a project that `me` doesn't list for a missing one.
  const onSuccess = (created: { slug: string }) => me.refetch().then(() => onCreated(created.slug));
  return (
    <Form action={create} submit="Create" onSubmit={(values) => create.mutate(values, { onSuccess })}>
      <TextField label="Name" name="name" value={name} onChange={({ target }) => setName(target.value)} required />
      <TextField
        label="Address"
        name="slug"
        hint="Used in links and the API. It can't be changed."
        value={slug ?? slugify(name)}
        onChange={({ target }) => setSlug(target.value)}
        required
      />
    </Form>
  );
}
