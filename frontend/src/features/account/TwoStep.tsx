import { useQuery } from "@tanstack/react-query";
import { QRCodeSVG } from "qrcode.react";
import { useState, type ReactNode } from "react";
import { Badge, Button, Card, Code, Dialog, Form, Loaded } from "@/ui";
import { auth, useAuth } from "./auth";
import { CodeField, codeOf, PasswordField } from "./parts";

const TOTP = "account/authenticators/totp";
const RECOVERY_CODES = "account/authenticators/recovery-codes";
const TITLES = { on: "Turn on two-step login", off: "Turn off two-step login", codes: "Recovery codes" };

export function TwoStep() {
  const [step, setStep] = useState<keyof typeof TITLES>();
  // Each fetch makes a new secret, so none may happen while someone has switched to their phone to scan one.
  const totp = useQuery({ queryKey: [TOTP], queryFn: () => auth("GET", TOTP), staleTime: "static", gcTime: 0 });
  const close = () => setStep(undefined);
  const turnOff = useAuth("DELETE", TOTP, () => location.reload());
  const turnOn = useAuth("POST", TOTP, () => setStep("codes"));
  const on = turnOn.isSuccess || totp.data?.status === 200;

  return (
    <Card title="Two-step login" actions={<Badge tone={on ? "good" : "neutral"}>{on ? "On" : "Off"}</Badge>}>
      <Loaded query={totp}>
        {({ meta }) => (
          <div className="row wrap">
            <p className="muted grow">Ask for a code from an authenticator app at each login.</p>
            {on && <Button onClick={() => setStep("codes")}>Recovery codes</Button>}
            <Button onClick={() => setStep(on ? "off" : "on")}>{on ? "Turn off" : "Turn on"}</Button>
            {step && (
              <Dialog title={TITLES[step]} onClose={close}>
                <Confirmed>
                  {step === "on" && (
                    <Form action={turnOn} submit="Confirm" onSubmit={(values) => turnOn.mutate(codeOf(values))}>
                      <p>Scan this with your authenticator app, or type in the key below it.</p>
                      <QRCodeSVG className="qr" title="QR code" value={meta!.totp_url!} size={184} marginSize={3} />
                      <Code>{meta!.secret!}</Code>
                      <CodeField hint="The six digits that the app shows." />
                    </Form>
                  )}
                  {step === "off" && (
                    <Form action={turnOff} submit="Turn off" danger onSubmit={() => turnOff.mutate(undefined)}>
                      <p>Your password alone will be enough to log in.</p>
                    </Form>
                  )}
                  {step === "codes" && <RecoveryCodes />}
                </Confirmed>
              </Dialog>
            )}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

/** The server wants recent proof of who this is before it shows or changes a second factor. */
function Confirmed({ children }: { children: ReactNode }) {
  const confirm = useAuth("POST", "auth/reauthenticate");
  if (confirm.isSuccess) return children;
  return (
    <Form action={confirm} submit="Continue" onSubmit={(values) => confirm.mutate(values)}>
      <PasswordField />
    </Form>
  );
}

function RecoveryCodes() {
  const codes = useQuery({ queryKey: [RECOVERY_CODES], queryFn: () => auth("GET", RECOVERY_CODES), gcTime: 0 });
  const renew = useAuth("POST", RECOVERY_CODES, () => void codes.refetch());
  return (
    <Form action={renew} submit="Replace with new codes" onSubmit={() => renew.mutate({})}>
      <p>Keep these somewhere safe. Each one logs you in once if you lose your phone.</p>
      <Loaded query={codes}>{({ data }) => <Code>{data?.unused_codes?.join("\n") ?? ""}</Code>}</Loaded>
    </Form>
  );
}
