import { InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../src/duration.js';

type Parse = (text: string) => number;

export function numberWhere(fits: (value: number) => boolean, advice: string): Parse {
  return (text) => {
    if (/^\d*\.?\d+$/.test(text) && fits(Number(text))) return Number(text);
    throw new InvalidArgumentError(advice);
  };
}

export function wholeNumber(min: number, max: number): Parse {
  const fits = (value: number): boolean => Number.isInteger(value) && value >= min && value <= max;
  return numberWhere(fits, `Give a whole number from ${min} to ${max}.`);
}

/** Milliseconds. */
export function duration(text: string): number {
  const ms = parseDuration(text);
  if (!ms) throw new InvalidArgumentError('Give a length of time, such as 90s or 5m.');
  return ms;
}

export function durationOption(flag: string, description: string, usual: string): Option {
  return new Option(`${flag} <duration>`, description)
    .argParser(duration)
    .default(duration(usual), usual);
}

/** Collects each use of a flag. */
export const repeated = (value: string, earlier: string[] = []): string[] => [
  ...new Set([...earlier, value]),
];
