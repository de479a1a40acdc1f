import { useParam } from "@/lib/url";
import { Page, Tabs } from "@/ui";
import { Channels } from "./Channels";
import { History } from "./History";
import { MailOff } from "./MailOff";
import { Rules } from "./Rules";
import "./alerts.css";

const TABS = { history: "History", rules: "Rules", channels: "Channels" };

export function AlertsPage() {
  const [tab, setTab] = useParam<keyof typeof TABS>("tab", "history");
  return (
    <Page title="Alerts">
      <MailOff />
      <Tabs label="Alerts" value={tab} options={TABS} onChange={setTab}>
        <div className="alerts-tab">
          {tab === "rules" ? <Rules /> : tab === "channels" ? <Channels /> : <History />}
        </div>
      </Tabs>
    </Page>
  );
}
