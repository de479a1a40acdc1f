import { Link, Outlet } from "@tanstack/react-router";
import { Lock } from "lucide-react";
import { useAction } from "@/api/queries";
import { useProject } from "@/lib/project";
import { useCan, useMe } from "@/lib/session";
import { Card, ConfirmButton, Empty, Facts, Form, Notice, Page, TextField } from "@/ui";
import "./settings.css";

const TABS = { "": "General", "/keys": "API keys", "/members": "Members", "/data": "Data", "/audit": "Audit log" };

/** The organisation of the open project. */
export function useOrganisation() {
  const { org } = useProject();
  const { name = org, role, projects = [] } = useMe().data?.organisations.find(({ slug }) => slug === org) ?? {};
  return { name, role, projects, api: `/api/v1/organisations/${org}` };
}

export function SettingsPage() {
  const { home } = useProject();
  if (!useCan().manage) {
    return (
      <Page title="Settings">
        <Empty icon={Lock} title="Settings are for owners and admins" action={<Link to="/account">Your account</Link>}>
          Ask one of them for an API key or a change of role.
        </Empty>
      </Page>
    );
  }
  return (
    <Page title="Settings">
      <div className="settings stack">
        <nav className="tab-list" aria-label="Settings">
          {Object.entries(TABS).map(([path, text]) => (
            <Link key={path} to={`${home}/settings${path}` as string} activeOptions={{ exact: true }}>
              {text}
            </Link>
          ))}
        </nav>
        <Outlet />
      </div>
    </Page>
  );
}

export function General() {
  const { org, project, api } = useProject();
  const organisation = useOrganisation();
  const name = organisation.projects.find(({ slug }) => slug === project)?.name ?? project;
  const path = `${organisation.api}/projects/${project}`;
  const rename = useAction<Record<string, string>>("PATCH", path);
  return (
    <>
      <Card title="Project">
        <Form key={path} action={rename} submit="Save" onSubmit={(values) => rename.mutate(values)}>
          <Facts
            items={[
              [
                "Organisation",
                <Link key="link" to="/organisations">
                  {organisation.name}
                </Link>,
              ],
              ["Address", `${org}/${project}`],
              ["REST API", location.origin + api],
            ]}
          />
          <TextField label="Name" name="name" defaultValue={name} required />
          {rename.isSuccess && <Notice tone="good">Saved.</Notice>}
        </Form>
      </Card>
      <Card title="Delete this project">
        <div className="row">
          <p className="muted grow">Its keys stop working at once, and all its data is erased.</p>
          <ConfirmButton verb="Delete" subject={name} path={path} typed={project} onDone={() => location.assign("/")}>
            This erases its traces, spend history, budgets and keys, for everyone. It can't be undone.
          </ConfirmButton>
        </div>
      </Card>
    </>
  );
}
