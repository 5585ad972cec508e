import { useId } from "react";

interface SegmentsProps<T> {
  label: string;
  options: readonly (readonly [value: T, name: string])[];
  value: T;
  onChange(value: NoInfer<T>): void;
  isDisabled?(value: T): boolean;
  className?: string;
}

/** One choice out of a few. They are radio buttons, so the arrow keys work. */
export function Segments<T extends string>({
  label,
  options,
  value,
  onChange,
  isDisabled,
  className = "",
}: SegmentsProps<T>) {
  const group = useId();
  return (
    <fieldset aria-label={label} className={`flex min-w-0 shrink-0 rounded-md bg-panel p-0.5 ${className}`}>
      {options.map(([option, name]) => (
        <label
          key={option}
          className="relative grow whitespace-nowrap rounded border border-transparent px-3 py-0.5 text-center font-medium text-muted outline-accent has-checked:border-line has-checked:bg-page has-checked:text-ink has-disabled:opacity-50 has-focus-visible:outline-2"
        >
          <input
            type="radio"
            name={group}
            className="absolute inset-0 size-full cursor-pointer opacity-0 disabled:cursor-default"
            checked={option === value}
            disabled={isDisabled?.(option)}
            onChange={() => onChange(option)}
          />
          {name}
        </label>
      ))}
    </fieldset>
  );
}
