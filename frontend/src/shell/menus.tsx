import { useRouter } from "@tanstack/react-router";
import { BookOpen, Check, ChevronsUpDown, CircleUser, Folder, LogOut, Building2, SunMoon, Wrench } from "lucide-react";
import { logOut } from "@/features/account/auth";
import { useProject } from "@/lib/project";
import type { Me } from "@/lib/session";
import { toggleTheme } from "@/lib/theme";
import { Menu, MenuItem } from "@/ui";
import { projectsOf } from "./places";

export function ProjectMenu({ me }: { me: Me }) {
  const { history } = useRouter();
  const { home } = useProject();
  const projects = projectsOf(me);
  const open = projects.find((project) => project.home === home)!;
  const trigger = (
    <button className="menu-item project-switch grow">
      <img src="/favicon.svg" alt="Wakeline" width={26} height={26} />
      <span className="grow">
        <strong className="truncate">{open.name}</strong>
        <span className="muted truncate">{open.org}</span>
      </span>
      <ChevronsUpDown />
    </button>
  );
  return (
    <Menu trigger={trigger}>
      {projects.map((project) => (
        <MenuItem
          key={project.home}
          icon={project === open ? Check : Folder}
          onSelect={() => history.push(project.home)}
        >
          <span className="muted">{project.org} /</span> {project.name}
        </MenuItem>
      ))}
      <MenuItem icon={Building2} onSelect={() => history.push("/organisations")}>
        Organisations and projects
      </MenuItem>
    </Menu>
  );
}

export function UserMenu({ me }: { me: Me }) {
  const { history } = useRouter();
  const trigger = (
    <button className="menu-item">
      <CircleUser />
      <span className="truncate">{me.user?.email}</span>
    </button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuItem icon={CircleUser} onSelect={() => history.push("/account")}>
        Account
      </MenuItem>
      <MenuItem icon={SunMoon} onSelect={toggleTheme}>
        Switch theme
      </MenuItem>
      <MenuItem icon={BookOpen} href="/api/docs">
        API reference
      </MenuItem>
      {me.user?.operator && (
        <MenuItem icon={Wrench} href="/admin/">
          Server admin
        </MenuItem>
      )}
      <MenuItem icon={LogOut} onSelect={logOut}>
        Log out
      </MenuItem>
    </Menu>
  );
}
