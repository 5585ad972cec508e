import { z } from "zod";

/** A union whose errors are those of the shape that was meant, where a plain one would report every shape's. */
export function oneOf<const Shapes extends readonly z.ZodType[]>(
  shapes: Shapes,
  meant: (input: Record<string, unknown>) => Shapes[number],
) {
  const check = (input: unknown, context: z.RefinementCtx) => {
    const fields = z.looseObject({}).safeParse(input);
    const { error } = fields.success ? meant(fields.data).safeParse(input, { reportInput: true }) : fields;
    for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
    return input;
  };
  return z.preprocess(check, z.union(shapes));
}
