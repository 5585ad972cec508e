/** The key that presses a button. The button itself tells a screen reader, by `aria-keyshortcuts`. */
export function Key({ name }: { name: string }) {
  return (
    <kbd
      aria-hidden
      className="rounded border border-current px-1 font-sans text-xs uppercase leading-4 max-md:hidden"
    >
      {name}
    </kbd>
  );
}
