import { Link } from "@tanstack/react-router";
import { useMe } from "@/lib/session";
import { RequireLogin } from "@/shell/RequireLogin";
import { Card, Facts, Form, Notice } from "@/ui";
import { useAuth } from "./auth";
import { NewPasswordField, PasswordField, PersonalPage } from "./parts";
import { TwoStep } from "./TwoStep";

export function AccountPage() {
  return (
    <RequireLogin>
      {({ user, organisations }) => (
        <PersonalPage title="Account">
          <Card title="You">
            <Facts
              items={[
                ["Email", user!.email],
                ["Name", user!.name],
                [
                  "Organisations",
                  <Link key="link" to="/organisations">
                    {organisations.map(({ name }) => name).join(", ") || "None yet"}
                  </Link>,
                ],
              ]}
            />
          </Card>
          <Password isSet={user!.has_password} />
          {user!.has_password && <TwoStep />}
        </PersonalPage>
      )}
    </RequireLogin>
  );
}

function Password({ isSet }: { isSet: boolean }) {
  const me = useMe();
  const change = useAuth("POST", "account/password/change", () => void me.refetch());
  return (
    <Card title="Password" hint="Changing it logs you out everywhere else.">
      <Form
        action={change}
        submit={isSet ? "Change password" : "Set a password"}
        onSubmit={(values, form) => change.mutate(values, { onSuccess: () => form.reset() })}
      >
        {isSet && <PasswordField label="Current password" name="current_password" />}
        <NewPasswordField label="New password" name="new_password" />
        {change.isSuccess && <Notice tone="good">Your password has been changed.</Notice>}
      </Form>
    </Card>
  );
}
