import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useEffect } from "react";
import { useMe, type Me } from "@/lib/session";
import { useParam } from "@/lib/url";
import { Form, Loaded, Loading, Notice } from "@/ui";
import { auth, awaits, enter, useAuth, type AuthReply } from "./auth";
import { CodeField, codeOf, EmailField, Gate, NewPasswordField, PasswordField, SingleSignOn } from "./parts";

const SSO_ERRORS: Record<string, string> = {
  signup_closed: "You have no account here yet. Ask an admin to invite you.",
  cancelled: "Single sign-on was cancelled.",
  unverified: "Your provider did not confirm your email address, so it can't be matched to an account.",
};

export function LoginPage() {
  const me = useMe();
  const [next] = useParam("next", "/");
  const loggedIn = !!me.data?.user && !me.isFetching;
  useEffect(() => {
    if (loggedIn) enter(next);
  }, [loggedIn, next]);
  return <Loaded query={me}>{(data) => (data.user ? <Loading /> : <Login me={data} next={next} />)}</Loaded>;
}

function Login({ me, next }: { me: Me; next: string }) {
  const [via] = useParam("via");
  const [error] = useParam("error");
  const finish = (reply: AuthReply) => reply.meta?.is_authenticated && enter(next);
  const login = useAuth("POST", "auth/login", finish);
  const second = useAuth("POST", "auth/2fa/authenticate", finish);
  const afterSso = useQuery({ queryKey: ["session"], queryFn: () => auth("GET", "auth/session"), enabled: !!via });

  if (awaits(login.data ?? afterSso.data, "mfa_authenticate")) {
    return (
      <Gate title="Two-step login" footer={<a href="/login">Start again</a>}>
        <Form action={second} submit="Confirm" onSubmit={(values) => second.mutate(codeOf(values))}>
          <CodeField />
        </Form>
      </Gate>
    );
  }
  const ssoError = awaits(afterSso.data, "provider_signup") ? "unverified" : error;
  const footer = (
    <>
      <Link to="/forgot-password">Forgot your password?</Link>
      {me.signup_open && <Link to="/signup">Create an account</Link>}
    </>
  );
  return (
    <Gate title="Log in to Wakeline" footer={footer}>
      {me.needs_setup && (
        <Notice>There is no account yet. Open the link that the server printed when it started to create one.</Notice>
      )}
      {ssoError && <Notice tone="bad">{SSO_ERRORS[ssoError] ?? "Single sign-on failed. Try again."}</Notice>}
      {login.data?.status === 401 && <Notice tone="bad">This account has been deactivated.</Notice>}
      <Form action={login} submit="Log in" onSubmit={(values) => login.mutate(values)}>
        <EmailField />
        <PasswordField />
      </Form>
      {me.sso && <SingleSignOn name={me.sso} next={next} />}
    </Gate>
  );
}

export function SignupPage() {
  const me = useMe();
  const signup = useAuth("POST", "auth/signup", () => enter());
  return (
    <Gate title="Create an account" footer={<Link to="/login">Log in instead</Link>}>
      {me.data?.signup_open === false ? (
        <Notice>Accounts here are by invitation. Ask an admin of your organisation for one.</Notice>
      ) : (
        <Form action={signup} submit="Create account" onSubmit={(values) => signup.mutate(values)}>
          <EmailField />
          <NewPasswordField />
        </Form>
      )}
    </Gate>
  );
}
