/** An exported page has it as a data URL. */
export const LOGO = document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href;

const PATHS = {
  down: "M4.5 6.5 8 10l3.5-3.5",
  up: "M4.5 9.5 8 6l3.5 3.5",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  search: "M10.2 10.2 13.5 13.5M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0",
  pin: "M6 2.5h4M6.5 2.5v4L4.5 9.5h7l-2-3v-4M8 9.5V14",
  levels: "M2.5 4h11M2.5 8h4.5M9.5 8h4M2.5 12h2.5",
  theme: "M13.5 9.5A5.7 5.7 0 0 1 6.5 2.5a5.7 5.7 0 1 0 7 7z",
  help: "M6.2 6.3a1.8 1.8 0 1 1 2.7 1.6c-.6.3-.9.7-.9 1.3M8 11.3v.1M14.3 8A6.3 6.3 0 1 1 1.7 8a6.3 6.3 0 0 1 12.6 0",
  fit: "M2.5 3.5v9M13.5 3.5v9M5 8h6M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
  copy: "M6 5.5h7v8H6zM10.5 5.5v-3h-7v8H6",
  download: "M8 2.5v8M5 7.5l3 3 3-3M3 13.5h10",
  check: "M3.5 8.5l3 3 6-7",
  empty: "M2 4.5h12M2 8h4.5M9 8h5M2 11.5h2M10.5 11.5h2",
  alert: "M8 2.5 14 13H2zM8 6.5v3M8 11.2v.1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface ButtonProps {
  icon: IconName;
  label: string;
  isPressed?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, isPressed, onClick }: ButtonProps) {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={isPressed}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
