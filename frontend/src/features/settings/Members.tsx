import { UserPlus } from "lucide-react";
import type { Schema } from "@/api/client";
import { useList } from "@/api/queries";
import { Badge, Card, ConfirmButton, DialogButton, ListTable, Time, type Column } from "@/ui";
import { ChangeSeat, Invite } from "./seats";
import { useOrganisation } from "./SettingsPage";

type Colleague = Schema<"Colleague">;
type Invited = Schema<"Invited">;

const SEAT_COLUMNS: Column<Colleague | Invited>[] = [
  { header: "Role", cell: ({ role }) => <Badge tone={role === "owner" ? "accent" : "neutral"}>{role}</Badge> },
  { header: "Projects", wideOnly: true, cell: ({ projects }) => (projects ? projects.join(", ") || "None" : "All") },
];

export function Members() {
  const { api, name, role } = useOrganisation();
  const members = useList<Colleague>(`${api}/members`);
  const invitations = useList<Invited>(`${api}/invitations`);
  const mayChange = (seat: Colleague | Invited) => role === "owner" || seat.role !== "owner";

  const memberColumns: Column<Colleague>[] = [
    {
      header: "Person",
      cell: (member) => (
        <>
          {member.email} <span className="muted">{member.name}</span>
        </>
      ),
    },
    ...SEAT_COLUMNS,
    { header: "Two-step", wideOnly: true, cell: (member) => (member.two_step ? "On" : "Off") },
    { header: "Last login", wideOnly: true, cell: (member) => <Time at={member.last_login} /> },
    {
      header: "",
      cell: (member) =>
        mayChange(member) && (
          <span className="row wrap end">
            <DialogButton title={member.email} text="Change" variant="ghost" small>
              {(close) => <ChangeSeat member={member} close={close} />}
            </DialogButton>
            <ConfirmButton verb="Remove" subject={member.email} path={`${api}/members/${member.id}`}>
              They lose access within five seconds. API keys that they created belong to the project and keep working.
            </ConfirmButton>
          </span>
        ),
    },
  ];
  const invitationColumns: Column<Invited>[] = [
    { header: "For", cell: ({ email }) => email ?? "Whoever has the link" },
    ...SEAT_COLUMNS,
    { header: "From", wideOnly: true, cell: (invitation) => invitation.invited_by },
    { header: "Expires", wideOnly: true, cell: (invitation) => <Time at={invitation.expires_at} /> },
    {
      header: "",
      numeric: true,
      cell: (invitation) =>
        mayChange(invitation) && (
          <ConfirmButton verb="Withdraw" subject="this invitation" path={`${api}/invitations/${invitation.id}`}>
            Its link stops working.
          </ConfirmButton>
        ),
    },
  ];
  const invite = (
    <DialogButton title="Invite someone" icon={UserPlus} variant="primary">
      {(close) => <Invite close={close} />}
    </DialogButton>
  );
  return (
    <>
      <Card title="Members" hint={`of ${name}`} actions={invite} flush>
        <ListTable list={members} label="Members" columns={memberColumns} />
      </Card>
      {invitations.rows.length > 0 && (
        <Card title="Open invitations" flush>
          <ListTable list={invitations} label="Open invitations" columns={invitationColumns} />
        </Card>
      )}
    </>
  );
}
