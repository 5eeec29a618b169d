import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { createTypeScriptImportResolver } from 'eslint-import-resolver-typescript';
import importX from 'eslint-plugin-import-x';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** Keeps the files in `folder` from importing anything that matches `regex`. */
const forbidImports = (folder, regex, message) => ({
  files: [`${folder}/**/*.ts`],
  rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
});

export default defineConfig(
  { ignores: ['dist', '.cache'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['test/**/*.ts', '*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['{agent,balancer,bench,cli,src}/**/*.{ts,tsx}'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
    },
  },
  {
    files: ['{agent,balancer,bench,cli,src}/**/*.{ts,tsx}'],
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts', '.tsx'],
      'import-x/parsers': { '@typescript-eslint/parser': ['.ts', '.tsx'] },
      'import-x/resolver-next': [createTypeScriptImportResolver()],
    },
    rules: { 'import-x/no-cycle': ['error', { includeTypes: true, ignoreExternal: true }] },
  },
  {
    // Numeric kernels index typed arrays within bounds that the compiler cannot see.
    files: [
      'src/{forecast,neural,logs,plan}/**/*.ts',
      'balancer/health/capacity-curve.ts',
      'balancer/proxy/policies/cheapest.ts',
    ],
    rules: { '@typescript-eslint/no-non-null-assertion': 'off' },
  },
  forbidImports(
    'src',
    '^(\\.\\./)+(agent|balancer|cli)/',
    'The library stands on nothing above it.',
  ),
  forbidImports(
    'agent',
    '^(\\.\\./)+(balancer|cli|src/(store|neural|forecast|plan))/|sqlite|tensorflow',
    'The agent stays small: no balancer, database or models.',
  ),
  forbidImports(
    'balancer',
    '^(\\.\\./)+(agent|cli|src/(chains|forecast)/(?!jsonrpc/)[^/]+)/',
    'The balancer knows chains and models through their interfaces alone.',
  ),
);
