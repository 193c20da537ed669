import type { Warning } from "../errors";
import type { Figure } from "../report/plots/figure";
import type { TextTable } from "../report/text-table";

/** What a report shows. The result of `run` is one. */
export interface Transcript {
  readonly steps: readonly {
    readonly code: string;
    readonly output: string;
    readonly warnings: readonly Warning[];
    /** How many of the plots had been started when the step ended. */
    readonly plotCount: number;
    /** It added to a plot that an earlier step started. */
    readonly addsToPlot?: boolean;
    /** Its output as a table. */
    readonly table?: TextTable;
  }[];
  readonly plots: readonly Figure[];
}

/** Some statements, and what the last of them shows. */
export interface Section {
  readonly code: string;
  readonly output: string;
  readonly table?: TextTable;
  readonly warnings: readonly Warning[];
  readonly plots: readonly Figure[];
}

const withoutBlankEnds = (text: string): string => text.trimEnd().replace(/^\s*\n/, "");

/** For each step, the plots that it is the last to draw on. */
function finishedPlots({ steps, plots }: Transcript): Figure[][] {
  const lastSteps: number[] = [];
  for (const [i, { plotCount, addsToPlot }] of steps.entries()) {
    if (addsToPlot) lastSteps.pop();
    while (lastSteps.length < plotCount) lastSteps.push(i);
  }
  const finished = steps.map((): Figure[] => []);
  plots.forEach((figure, plot) => finished[lastSteps[plot]]?.push(figure));
  return finished;
}

/** A transcript in the order in which it is read. Statements that show nothing join the next. */
export function sectionsOf(transcript: Transcript): Section[] {
  const finished = finishedPlots(transcript);
  const sections: Section[] = [];
  let code = "";
  for (const [i, { output, table, warnings, ...step }] of transcript.steps.entries()) {
    const [next, plots] = [transcript.steps.at(i + 1), finished[i]];
    code += step.code.endsWith("\n") || next?.code.match(/^\r?\n/) ? step.code : `${step.code}\n`;
    if (next && !output && !warnings.length && !plots.length) continue;
    sections.push({ code: withoutBlankEnds(code), output: withoutBlankEnds(output), table, warnings, plots });
    code = "";
  }
  return sections;
}
