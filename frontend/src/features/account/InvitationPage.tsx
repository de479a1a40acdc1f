import { useMutation } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { request, type Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import { useMe } from "@/lib/session";
import { useParam } from "@/lib/url";
import { Button, Form, Loading, Notice } from "@/ui";
import { enter, useAuth } from "./auth";
import { EmailField, Gate, NameField, NewPasswordField, SingleSignOn } from "./parts";

const INVITATION = "/api/v1/invitation";

export function InvitationPage() {
  const me = useMe().data;
  const [token] = useParam("token");
  const { data: welcome, error } = useApi<Schema<"Welcome">>(INVITATION, { token });
  const logOut = useAuth("DELETE", "auth/session", () => location.reload());
  const accept = useMutation({
    mutationFn: (values: Record<string, string>) =>
      request<Schema<"Membership">>(INVITATION, { method: "POST", body: { ...values, token } }),
    onSuccess: ({ slug, projects: [first] }) => enter(first ? `/p/${slug}/${first.slug}` : "/organisations"),
  });

  if (error) {
    return (
      <Gate title="Invitation" footer={<Link to="/">{me?.user ? "Go to your projects" : "Go to login"}</Link>}>
        <Notice tone="warn">{error.message}</Notice>
      </Gate>
    );
  }
  if (!welcome || !me) return <Loading />;
  const login = (
    <Link to="/login" search={{ next: `/invitation?token=${token}` }}>
      I already have an account
    </Link>
  );
  return (
    <Gate title={`Join ${welcome.organisation}`} footer={!me.user && login}>
      <p className="muted">
        {welcome.invited_by} invites {welcome.email ?? "you"} with the role “{welcome.role}”.
      </p>
      {me.user && welcome.email && me.user.email !== welcome.email ? (
        <>
          <Notice tone="warn">You are logged in as {me.user.email}.</Notice>
          <Button onClick={() => logOut.mutate(undefined)}>Log out</Button>
        </>
      ) : (
        <Form action={accept} submit="Accept invitation" onSubmit={(values) => accept.mutate(values)}>
          {!me.user && (
            <>
              {!welcome.email && <EmailField />}
              <NameField />
              <NewPasswordField />
            </>
          )}
        </Form>
      )}
      {!me.user && me.sso && <SingleSignOn name={me.sso} next="/" />}
    </Gate>
  );
}
