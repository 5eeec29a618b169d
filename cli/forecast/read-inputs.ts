import {
  labelOf,
  readDatasets,
  type Dataset,
  type InputChoices,
} from '../../src/forecast/input/datasets.js';

/** Reads every input, and says on standard error what was assumed or repaired. */
export async function readInputs(
  paths: readonly string[],
  choices: InputChoices,
): Promise<Dataset[]> {
  const datasets: Dataset[] = [];
  for (const path of paths) datasets.push(...(await readDatasets(path, choices)));
  for (const dataset of datasets) {
    for (const note of dataset.notes) console.error(`${labelOf(dataset)}: ${note}`);
  }
  return datasets;
}
