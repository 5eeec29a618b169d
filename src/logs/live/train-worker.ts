import { learn, type Lesson } from '../detection/learn.js';
import type { LogModel } from '../detection/model.js';

export default (lesson: Lesson): Promise<LogModel> => learn(lesson);
