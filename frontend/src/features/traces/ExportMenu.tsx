import { Download } from "lucide-react";
import { useProject } from "@/lib/project";
import { queryString, type Params } from "@/lib/url";
import { Button, Menu, MenuItem, MenuLabel } from "@/ui";

const FORMATS = { csv: "CSV", jsonl: "JSONL", parquet: "Parquet" };

export function ExportMenu({ params }: { params: Params }) {
  const { api } = useProject();
  return (
    <Menu trigger={<Button icon={Download}>Export</Button>}>
      <MenuLabel>Everything in this filter and range</MenuLabel>
      {["Traces", "Spans"].flatMap((rows) =>
        Object.entries(FORMATS).map(([format, name]) => (
          <MenuItem
            key={rows + format}
            download
            href={`${api}/export/${rows.toLowerCase()}${queryString({ ...params, format })}`}
          >
            {rows} as {name}
          </MenuItem>
        )),
      )}
    </Menu>
  );
}
