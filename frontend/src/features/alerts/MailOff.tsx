import { useMe } from "@/lib/session";
import { Notice } from "@/ui";

export function MailOff() {
  if (useMe().data?.mail_enabled !== false) return null;
  return (
    <Notice tone="warn">
      Mail is off: this server has no <code>WAKELINE_EMAIL_URL</code>. Alerts still appear in the app and the log, and
      go to Slack and webhooks.
    </Notice>
  );
}
