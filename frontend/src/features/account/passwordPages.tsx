import { Link } from "@tanstack/react-router";
import { useMe } from "@/lib/session";
import { useParam } from "@/lib/url";
import { Code, Form, Notice } from "@/ui";
import { useAuth } from "./auth";
import { EmailField, Gate, NewPasswordField } from "./parts";

const toLogin = <Link to="/login">Go to login</Link>;

export function ForgotPasswordPage() {
  const me = useMe();
  const ask = useAuth("POST", "auth/password/request");
  return (
    <Gate title="Reset your password" footer={toLogin}>
      {me.data?.mail_enabled === false ? (
        <>
          <Notice>This server sends no mail. Whoever runs it can set a new password for you:</Notice>
          <Code>wakeline user reset EMAIL</Code>
        </>
      ) : ask.isSuccess ? (
        <Notice tone="good">If that address has an account, a link is on its way. It works for two hours.</Notice>
      ) : (
        <Form action={ask} submit="Send the link" onSubmit={(values) => ask.mutate(values)}>
          <EmailField />
        </Form>
      )}
    </Gate>
  );
}

export function ResetPasswordPage() {
  const [key] = useParam("key");
  const reset = useAuth("POST", "auth/password/reset");
  return (
    <Gate
      title="Choose a new password"
      footer={reset.isSuccess ? toLogin : <Link to="/forgot-password">Ask for a new link</Link>}
    >
      {reset.isSuccess ? (
        <Notice tone="good">Your password has been changed.</Notice>
      ) : (
        <Form action={reset} submit="Change password" onSubmit={(values) => reset.mutate({ ...values, key })}>
          <NewPasswordField label="New password" />
        </Form>
      )}
    </Gate>
  );
}
