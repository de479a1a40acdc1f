import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { csrfToken } from "@/api/client";
import { Button, Card, Page, TextField } from "@/ui";
import { AUTH, logOut } from "./auth";
import "./account.css";

/** A page for someone who is not inside the app yet. */
export function Gate({ title, footer, children }: { title: string; footer?: ReactNode; children: ReactNode }) {
  return (
    <main className="gate">
      <title>{`${title} · Wakeline`}</title>
      <header>
        <img src="/favicon.svg" alt="Wakeline" width={40} height={40} />
        <h1>{title}</h1>
      </header>
      <Card>
        <div className="stack">{children}</div>
      </Card>
      <footer>{footer}</footer>
    </main>
  );
}

/** A page that belongs to a person rather than to a project. */
export function PersonalPage({ actions, ...page }: { title: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <main className="personal">
      <Page
        parent={<Link to="/">Wakeline</Link>}
        actions={
          <>
            {actions}
            <Button onClick={logOut}>Log out</Button>
          </>
        }
        {...page}
      />
    </main>
  );
}

export const EmailField = () => <TextField label="Email" name="email" type="email" autoComplete="username" required />;

export const NameField = () => <TextField label="Your name" name="name" autoComplete="name" maxLength={100} />;

export function PasswordField({ label = "Password", name = "password" }) {
  return <TextField label={label} name={name} type="password" autoComplete="current-password" required />;
}

export function NewPasswordField({ label = "Password", name = "password" }) {
  const hint = "At least 8 characters.";
  return <TextField {...{ label, name, hint }} type="password" autoComplete="new-password" minLength={8} required />;
}

export function CodeField({ hint = "From your authenticator app, or one of your recovery codes." }) {
  return <TextField label="Code" name="code" hint={hint} inputMode="numeric" autoComplete="one-time-code" required />;
}

/** Apps show a code as "123 456", and people type it so. */
export const codeOf = ({ code = "" }: Record<string, string>) => ({ code: code.replace(/\s/g, "") });

/** A real form, since the browser must follow the redirect to the provider. */
export function SingleSignOn({ name, next }: { name: string; next: string }) {
  return (
    <form method="post" action={`${AUTH}/auth/provider/redirect`}>
      <input type="hidden" name="csrfmiddlewaretoken" value={csrfToken()} />
      <input type="hidden" name="provider" value="sso" />
      <input type="hidden" name="process" value="login" />
      <input type="hidden" name="callback_url" value={`/login?${new URLSearchParams({ next, via: "sso" })}`} />
      <Button type="submit">Continue with {name}</Button>
    </form>
  );
}
