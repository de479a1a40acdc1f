import { Link } from "@tanstack/react-router";
import { useAction } from "@/api/queries";
import { useMe } from "@/lib/session";
import { useParam } from "@/lib/url";
import { Form, Notice, TextField } from "@/ui";
import { enter } from "./auth";
import { EmailField, Gate, NameField, NewPasswordField } from "./parts";

export function SetupPage() {
  const me = useMe();
  const [token] = useParam("token");
  const setup = useAction<Record<string, string>>("POST", "/api/v1/setup");
  if (me.data?.needs_setup === false && setup.isIdle) {
    return (
      <Gate title="Wakeline is set up" footer={<Link to="/login">Go to login</Link>}>
        <Notice>This link works only until the first account exists.</Notice>
      </Gate>
    );
  }
  return (
    <Gate title="Welcome to Wakeline">
      <p className="muted">Create the first account. It owns this server and can invite everyone else.</p>
      <Form
        action={setup}
        submit="Create account"
        onSubmit={(values) => setup.mutate({ ...values, token }, { onSuccess: () => enter() })}
      >
        <EmailField />
        <NewPasswordField />
        <NameField />
        <TextField label="Organisation" name="organisation" hint="Optional. Your company or team." maxLength={100} />
      </Form>
    </Gate>
  );
}
