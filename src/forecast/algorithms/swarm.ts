import type { Random } from '../../random.js';

export type Position = readonly number[];

export interface SwarmSettings {
  readonly dimensions: number;
  readonly min: number;
  readonly max: number;
  readonly particles: number;
  readonly rounds: number;
  readonly random: Random;
  /**
   * The fitness of each whole-numbered position, none of them seen before. Lower is better.
   * Fewer answers than positions means that time is up.
   */
  evaluate(positions: readonly Position[], round: number): Promise<number[]>;
}

interface Scored {
  readonly position: Position;
  readonly fitness: number;
}

interface Particle {
  readonly position: number[];
  readonly velocity: number[];
  best: Scored;
}

const PULL = 2;

export function inertia(round: number, rounds: number): number {
  return 0.9 - 0.6 * (round / rounds) ** 2;
}

const keyOf = (position: Position): string => position.map(Math.round).join();

/** Particle swarm optimisation over whole numbers. Returns the best position found. */
export async function searchSwarm(settings: SwarmSettings): Promise<number[]> {
  const { dimensions, min, max, rounds, random } = settings;
  const particles = Array.from({ length: settings.particles }, (): Particle => {
    const position = Array.from({ length: dimensions }, () => min + random() * (max - min));
    const best = { position: [...position], fitness: Infinity };
    return { position, velocity: position.map(() => 0), best };
  });
  const known = new Map<string, number>();
  let leader = particles[0]!.best;

  const move = ({ position, velocity, best }: Particle, weight: number): void => {
    position.forEach((x, d) => {
      velocity[d] =
        weight * velocity[d]! +
        PULL * random() * (best.position[d]! - x) +
        PULL * random() * (leader.position[d]! - x);
      position[d] = Math.min(max, Math.max(min, x + velocity[d]));
    });
  };

  for (let round = 0; round < rounds; round++) {
    if (round > 0) for (const particle of particles) move(particle, inertia(round, rounds));
    const keys = new Set(particles.map(({ position }) => keyOf(position)));
    const fresh = [...keys].filter((key) => !known.has(key));
    const positions = fresh.map((key) => key.split(',').map(Number));
    const answers = await settings.evaluate(positions, round);
    answers.forEach((fitness, i) => known.set(fresh[i]!, fitness));
    for (const particle of particles) {
      const fitness = known.get(keyOf(particle.position)) ?? Infinity;
      const scored = { position: [...particle.position], fitness };
      if (fitness < particle.best.fitness) particle.best = scored;
      if (fitness < leader.fitness) leader = scored;
    }
    if (answers.length < positions.length) break;
  }
  return leader.position.map(Math.round);
}
